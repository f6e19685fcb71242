class TrainerError(Exception):
    """A problem that the user can mend. Its message says how."""
