"""Starts the tilestep command, with the library of the installed mujoco package on its path."""

import os
import signal
import sys
from pathlib import Path

import mujoco


def main() -> None:
    program = Path(__file__).with_name("bin") / "tilestep"
    folders = [str(Path(mujoco.__file__).parent), os.environ.get("LD_LIBRARY_PATH")]
    search = {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, folders))}
    # Python ignores it, which the command would inherit.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program, ["tilestep", *sys.argv[1:]], os.environ | search)


if __name__ == "__main__":
    main()
