import sys

from hintfolio.cli import main

sys.exit(main())
