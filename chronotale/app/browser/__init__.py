"""The bridge to the parts of a page that run in the browser, whose scripts are in `assets/app`.

`mount` gives a script its data once. `channel` answers what the script asks for after that, and
carries out its commands. Read `mounting.py` first.
"""

from chronotale.app.browser.channel import Answers, Request, channel
from chronotale.app.browser.mounting import mount, seconds

__all__ = ["Answers", "Request", "channel", "mount", "seconds"]
