"""Runs an oracle's script, and says so if nothing but that script ended it."""

import os
import runpy
import sys
import traceback

closing = "\n" + os.environ["PI_EVAL_CLOSING"]
del sys.argv[0]
root, script = os.getcwd(), os.path.abspath(sys.argv[0])
sys.path[0] = os.path.dirname(script)
try:
    runpy.run_path(script, run_name="__main__")
except SystemExit as stop:
    files = [frame.filename for frame in traceback.extract_tb(stop.__traceback__)]
    if [file for file in files if file.startswith(root)][-1:] == [script]:
        os.write(1, f"{closing}\n".encode())
    raise
os.write(1, f"{closing}\n".encode())
