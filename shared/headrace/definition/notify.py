"""A pipeline's `notify` setting."""

from headrace.model.fields import Strict


class Notify(Strict):
    """Whom to tell, and when."""
