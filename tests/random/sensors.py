"""A random model's sensors."""

from dice import element
from mechanisms import delay

# The attribute that names a sensor's object, the kind of that object, and the sensors.
SIMPLE = [
    ("site", "site", "touch accelerometer velocimeter gyro force torque magnetometer rangefinder"),
    ("joint", "scalar", "jointpos jointvel jointactuatorfrc"),
    ("joint", "limited joint", "jointlimitpos jointlimitvel jointlimitfrc"),
    ("joint", "ball", "ballquat ballangvel"),
    ("tendon", "tendon", "tendonpos tendonvel tendonactuatorfrc"),
    ("tendon", "limited tendon", "tendonlimitpos tendonlimitvel tendonlimitfrc"),
    ("actuator", "actuator", "actuatorpos actuatorvel actuatorfrc"),
    ("body", "body", "subtreecom subtreelinvel subtreeangmom"),
]
TARGETS = {tag: (attribute, kind) for attribute, kind, tags in SIMPLE for tag in tags.split()}
RELATIVE = ["framepos", "framequat", "framexaxis", "frameyaxis", "framezaxis"]
RELATIVE += ["framelinvel", "frameangvel"]
FRAMES = [*RELATIVE, "framelinacc", "frameangacc", "insidesite"]
OTHERS = ["e_potential", "e_kinetic", "clock", "camprojection", "distance", "normal", "fromto"]
TAGS = [*TARGETS, *FRAMES, *OTHERS, "contact", "contact"]
UNIT_LENGTH = {"ballquat", "framequat", "framexaxis", "frameyaxis", "framezaxis", "normal"}


def frame(bodies, prefix):
    kind = bodies.dice.choice(["body", "xbody", "geom", "site", "camera"])
    names = bodies.names[kind.removeprefix("x")]
    if not names:
        return frame(bodies, prefix)
    return {prefix + "type": kind, prefix + "name": bodies.dice.choice(names)}


def contact(bodies):
    """Only reductions that do not depend on the order of contacts, which is each engine's own."""
    dice = bodies.dice
    kind = dice.choice(["geom", "body", "subtree"])
    chosen = dice.some(
        0.7, **{kind + "1": dice.choice(bodies.names["geom" if kind == "geom" else "body"])}
    )
    chosen["reduce"] = dice.choice(["mindist", "netforce"])
    data = [name for name in ["force", "torque", "dist", "pos", "normal"] if dice.chance(0.5)]
    return chosen | {"data": ["found", *data]}


def attributes(bodies, tag):
    """Returns None if the model has nothing for this sensor to measure."""
    dice, names = bodies.dice, bodies.names
    if tag in TARGETS:
        attribute, kind = TARGETS[tag]
        return {attribute: dice.choice(names[kind])} if names[kind] else None
    if tag in FRAMES:
        chosen = frame(bodies, "obj")
        if tag == "insidesite":
            chosen["site"] = dice.choice(names["site"])
        return chosen | (frame(bodies, "ref") if tag in RELATIVE and dice.chance(0.5) else {})
    if tag == "camprojection":
        if not names["camera"]:
            return None
        return {"site": dice.choice(names["site"]), "camera": dice.choice(names["camera"])}
    if tag in ("distance", "normal", "fromto"):  # pairs with one right answer
        round_geoms = names["sphere geom"] + names["capsule geom"]
        if len(round_geoms) < 2:
            return None
        first, second = dice.sample(round_geoms, 2)
        return {"geom1": first, "geom2": second, "cutoff": dice.uniform(0.1, 1)}
    return contact(bodies) if tag == "contact" else {}


def sensor(bodies):
    dice = bodies.dice
    tag = dice.choice(TAGS)
    chosen = attributes(bodies, tag)
    if chosen is None or (tag == "e_kinetic" and "energy" in bodies.settings):  # MuJoCo's lags then
        return ""
    if tag == "rangefinder":
        chosen |= dice.some(0.5, data="dist dir origin point normal")
    if bodies.settings["integrator"] != "RK4":  # under which MuJoCo records a mix of two passes
        chosen |= delay(dice)
        chosen |= dice.some(0.3 if "nsample" in chosen else 0, interval=dice.uniform(0.003, 0.01))
    cutoff = dice.some(0 if tag in UNIT_LENGTH else 0.15, cutoff=dice.log(0.1, 10))
    return element(tag, cutoff | chosen)
