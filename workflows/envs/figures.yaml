# For `--software-deployment-method conda`. The tools themselves come from the build.
channels: [conda-forge]
dependencies: [python>=3.11, h5py>=3.11, matplotlib-base>=3.9, numpy>=2]
