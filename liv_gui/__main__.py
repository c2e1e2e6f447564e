import sys

from liv_gui.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
