"""`python -m gcasun`, and so `torchrun -m gcasun`."""

from gcasun.cli.main import main

if __name__ == "__main__":
    main()
