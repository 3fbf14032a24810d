"""Why a target was left as it was. No message holds a secret."""


class DeliveryError(Exception):
    """The delivery failed, or was refused."""


class DeliveryHeld(DeliveryError):
    """The delivery would remove much of a table, and waits for `--accept`."""
