"""`python -m pytest_assertiva.cli`."""

import sys

from pytest_assertiva.agents import end_with_parent
from pytest_assertiva.cli import main

end_with_parent()
sys.exit(main())
