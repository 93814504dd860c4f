"""Starts ClusterCraft; PyInstaller's entry point."""

import sys

from clustercraft_gui.launch import main

if __name__ == "__main__":
    sys.exit(main())
