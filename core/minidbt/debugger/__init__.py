"""Why a test fails, and what each CTE of a model does."""
