"""The modules of tools/bench. A suite is a module and a row in main.py."""
