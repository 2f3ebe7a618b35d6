import gc
import os
import sys

# Pictures need no threads, and idle ones spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# What is imported stays to the end, so searching it for garbage is wasted.
gc.disable()
from coldfield.plot.command import main  # noqa: E402

gc.freeze()
gc.enable()
status = main(sys.argv[1:])
# Nor is the figure worth searching at the exit.
gc.freeze()
sys.exit(status)
