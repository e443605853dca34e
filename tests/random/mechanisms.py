"""A random model's tendons, equalities and actuators. Each function may find nothing to act on."""

from dice import element


def apart(bodies, count):
    """Sites on different bodies."""
    sites = list({bodies.owner[site]: site for site in bodies.names["site"]}.values())
    return bodies.dice.sample(sites, min(count, len(sites)))


def path(bodies):
    """The children of a spatial tendon, and whether it wraps."""
    dice, steps, wraps = bodies.dice, [], False
    obstacles = bodies.names["sphere geom"] + bodies.names["cylinder geom"]
    for branch in range(dice.choice([1, 1, 1, 2])):
        if branch:
            steps.append(element("pulley", {"divisor": dice.choice([1, 2, 3])}))
        for index, site in enumerate(apart(bodies, dice.randint(2, 4))):
            if index and obstacles and dice.chance(0.5):
                side = dice.some(0.5, sidesite=dice.choice(bodies.names["site"]))
                steps.append(element("geom", {"geom": dice.choice(obstacles)} | side))
                wraps = True
            steps.append(element("site", {"site": site}))
    return steps, wraps


def tendon(bodies):
    dice, scalars = bodies.dice, bodies.names["scalar"]
    fixed = scalars and dice.chance(0.5)
    if fixed:
        joints = dice.sample(scalars, dice.randint(1, min(3, len(scalars))))
        steps = [element("joint", {"joint": j, "coef": dice.uniform(-1, 1)}) for j in joints]
        wraps, limits, scale = False, dice.interval(0.1), 1
    else:
        steps, wraps = path(bodies)
        limits, scale = [dice.uniform(0.1, 0.4), dice.uniform(0.5, 1.5)], 5
    chosen = {"name": bodies.name("tendon")} | dice.softness("limit") | dice.softness("friction")
    chosen |= dice.some(0.4, stiffness=dice.polynomial(3 * scale), range=limits)
    chosen |= dice.some(0.4, damping=dice.polynomial(0.1 * scale))
    chosen |= dice.some(
        0.2, frictionloss=0.1 * scale, margin=0.02, actuatorfrcrange=dice.interval(1)
    )
    chosen |= dice.some(0.3, springlength=sorted(dice.uniform(0, 0.6) for _ in range(2)))
    chosen |= dice.some(0 if wraps else 0.25, armature=dice.log(1e-3, 0.02) * scale)
    if "range" in chosen:
        bodies.names["limited tendon"].append(chosen["name"])
    return element("fixed" if fixed else "spatial", chosen, steps)


def equality(bodies):
    dice, names = bodies.dice, bodies.names
    kind = dice.choice(["connect", "weld", "joint", "tendon"])
    chosen = dice.softness() | dice.some(0.15, active=False)
    if kind == "weld":
        chosen |= dice.some(0.5, torquescale=dice.log(0.05, 2))
    if kind in ("joint", "tendon"):
        label, candidates = kind, names["scalar" if kind == "joint" else kind]
        chosen |= dice.some(0.7, polycoef=[dice.uniform(-0.05, 0.05), *dice.vector(1, 4)])
    elif dice.chance(0.3):
        return element(kind, chosen | dict(zip(["site1", "site2"], apart(bodies, 2), strict=True)))
    else:
        label, candidates = "body", names["body"] + names["mocap"]
        chosen["anchor"] = dice.vector(0.1)
    for index, name in enumerate(dice.sample(candidates, min(len(candidates), dice.randint(1, 2)))):
        chosen[f"{label}{index + 1}"] = name
    return element(kind, chosen) if candidates else ""


def transmission(bodies):
    dice, names = bodies.dice, bodies.names
    kind = dice.choice(
        ["joint"] * 4 + ["jointinparent", "tendon", "tendon", "site", "refsite", "crank"]
    )
    one, other = apart(bodies, 2)
    gear = {"gear": dice.vector(1.5, 6)}
    if kind == "tendon" and names["tendon"]:
        return gear | {"tendon": dice.choice(names["tendon"])}
    if kind == "crank":
        return gear | {"cranksite": one, "slidersite": other, "cranklength": dice.uniform(0.6, 2)}
    if kind in ("site", "refsite"):
        return gear | {"site": one} | ({"refsite": other} if kind == "refsite" else {})
    return gear | {kind if kind == "jointinparent" else "joint": dice.choice(names["joint"])}


def general(dice):
    chosen = {"gainprm": [dice.uniform(0.5, 2), *dice.vector(0.05, 2)]}
    chosen |= {"biasprm": [dice.uniform(-0.5, 0.5), -dice.log(0.1, 3), -dice.log(0.01, 0.2)]}
    chosen |= dice.some(0.6, gaintype="affine", biastype="affine")
    if dice.chance(0.6):
        chosen["dyntype"] = dice.choice(["integrator", "filter", "filterexact"])
        chosen["dynprm"] = dice.log(0.005, 0.2)
        chosen |= dice.some(0.4, actearly=True, actrange=dice.interval(0.3))
    return chosen


def pid(dice):
    chosen = {"kp": dice.log(0.5, 5), "kv": dice.log(0.01, 0.2)}
    chosen |= dice.choice([{}, {"ki": dice.log(1, 20)}, {"slewmax": dice.log(5, 100)}])
    chosen |= dice.some(0.4, input="pos vel ff")
    return chosen | dice.some(0.5 if "ki" in chosen else 0, imax=dice.log(0.01, 0.1))


def dcmotor(dice):
    chosen = {"motorconst": dice.log(0.1, 0.5), "resistance": dice.log(0.5, 3)}
    chosen |= dice.some(0.3, inductance=dice.log(0.003, 0.03), saturation=dice.log(0.1, 1))
    chosen |= dice.some(0.3, cogging=[0.1, 6, 0.4], lugre=[10, 0.05, 0.02, 0.05, 0.3])
    chosen |= dice.some(0.3, thermal=[3, 0.05, 0, 0.01, 20, 30])
    if dice.chance(0.4):
        chosen |= {
            "input": dice.choice(["pos", "pos vel ff"]),
            "controller": [2, 5, 0.1, 20, 0.05, 3],
        }
    return chosen


def orientation(bodies):
    dice, balls = bodies.dice, bodies.names["ball"]
    one, other = apart(bodies, 2)
    chosen = {"joint": dice.choice(balls)} if balls else {"site": one, "refsite": other}
    chosen |= {"kp": dice.log(0.2, 2)} | dice.some(0.5, kv=0.03, input="quat", forcerange=[0, 1])
    return element("orientation", chosen)


def laws(dice):
    """The attributes of each kind of actuator."""
    servo = {"kp": dice.log(0.5, 5)} | dice.some(0.6, kv=dice.log(0.01, 0.2))
    muscle = {"lengthrange": [-0.5, 1.5], "force": dice.log(0.5, 5)}
    return {
        "motor": {},
        "position": servo | dice.some(0.3, timeconst=dice.log(0.01, 0.1)),
        "velocity": {"kv": dice.log(0.01, 0.2)},
        "intvelocity": servo | {"actrange": dice.interval(0.3)},
        "damper": {"kv": dice.log(0.01, 0.2), "ctrlrange": [0, 1]},
        "cylinder": {"timeconst": dice.log(0.02, 1), "area": 0.8, "bias": dice.vector(0.05)},
        "muscle": muscle | dice.some(0.4, tausmooth=0.3, fpmax=1.1, vmax=2),
        "general": general(dice),
        "pid": pid(dice),
        "dcmotor": dcmotor(dice),
    }


def actuator(bodies):
    dice = bodies.dice
    if dice.chance(0.05):
        return orientation(bodies)
    chosen = {"name": bodies.name("actuator")} | dice.some(0.2, group=1)
    chosen |= dice.some(0.4, ctrlrange=dice.interval(1))
    if dice.chance(0.06):
        chosen |= {"body": dice.choice(bodies.names["body"]), "gain": dice.log(1, 10)}
        return element("adhesion", chosen | {"ctrlrange": [0, 1]})
    chosen |= dice.some(0.25, forcerange=dice.interval(1)) | transmission(bodies)
    if chosen.get("joint") in bodies.names["scalar"]:
        chosen |= dice.some(0.12, armature=dice.log(1e-3, 0.02), damping=dice.polynomial(0.1))
    choices = laws(dice)
    if "site" in chosen:
        del choices["muscle"]
    kind, law = dice.choice(list(choices.items()))
    if kind == "dcmotor":
        chosen.pop("forcerange", None)
    if "input" in law:
        chosen.pop("ctrlrange", None)
    one_control = kind != "pid" and "input" not in law  # MuJoCo can delay no more than that
    return element(kind, chosen | law | (delay(dice) if one_control else {}))


def delay(dice):
    if not dice.chance(0.04):
        return {}
    chosen = {"nsample": dice.randint(2, 6), "interp": dice.choice(["zoh", "linear", "cubic"])}
    return chosen | {"delay": dice.uniform(0.001, 0.006)}
