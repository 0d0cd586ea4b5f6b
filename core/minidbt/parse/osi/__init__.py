"""Open Semantic Interchange documents, as semantic models and metrics. Imported only if there is one."""
