"""Starts ClusterCraft; PyInstaller's entry point."""

import multiprocessing
import sys

from clustercraft_gui.launch import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    sys.exit(main())
