"""`python -m pytest_assertiva.cli`."""

import sys

from pytest_assertiva.cli import main

sys.exit(main())
