"""Makes a private copy of Wine 8 run its processes as an ordinary user's.

Wine 8 gives every process the integrity level of an elevated one, as a constant in its code.
OpenCL loaders ignore their variables at that level.
"""

import re
import sys
from pathlib import Path

# The instruction that stores the level, in the 64-bit and in the 32-bit library.
HIGH_LEVEL = re.compile(rb"(\x41\xc7\x45\x18|\x00\x10\xc7\x42\x10)\x00\x30\x00\x00")
MEDIUM_LEVEL = (0x2000).to_bytes(4, "little")


def main() -> None:
    for library in map(Path, sys.argv[1:]):
        code, count = HIGH_LEVEL.subn(lambda found: found[1] + MEDIUM_LEVEL, library.read_bytes())
        if count != 1:
            sys.exit(f"{library} has {count} such instructions, not 1: is it Debian 12's Wine?")
        library.write_bytes(code)


main()
