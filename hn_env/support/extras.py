"""Libraries that an install may lack, and the one line that says how to get each."""

from importlib.util import find_spec

from hn_env.errors import InputError

# What a starter kit leaves out until its owner asks for training. By module, its name for pip.
TRAINING = {
    "torch": "torch",
    "stable_baselines3": "stable-baselines3",
    "sb3_contrib": "sb3-contrib",
    "tensorboard": "tensorboard",
    "pyarrow": "pyarrow",
}
# By module: what needs it, and the arguments of `pip install`. These name the libraries, since our
# extras can be named only in the project's own folder.
_NEEDS = {
    **dict.fromkeys(TRAINING, ("Training", "-r requirements-train.txt")),
    "pyarrow": ("Writing Parquet", "pyarrow"),
    **dict.fromkeys(("onnxruntime", "onnx"), ("An ONNX network", "onnxruntime onnx")),
    "distributed": ("A scheduler", "distributed"),
    **dict.fromkeys(
        ("fastapi", "uvicorn", "python_multipart"), ("Serving", "fastapi uvicorn python-multipart")
    ),
}


def how_to_install(module: str | None) -> str | None:
    """None for a module that every install has, or that is not ours to advise on."""
    if module not in _NEEDS:
        return None
    job, arguments = _NEEDS[module]
    where = "In your starter kit's folder, run" if arguments.startswith("-r") else "Run"
    return f"{job} needs {module}, which is not installed. {where}: pip install {arguments}"


def require(*modules: str) -> None:
    """Refuse before any work is done, without the cost of importing them."""
    for module in modules:
        if not find_spec(module):
            raise InputError(how_to_install(module))
