"""Starts the bot. Python runs this with -I, so that nothing in the checkout under test can be imported."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from castlint_bot.main import main

sys.exit(main())
