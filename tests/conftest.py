import os

# Two test processes share two cores. Set before NumPy or torch is imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")
