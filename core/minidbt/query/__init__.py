"""The rows of a query: pages, profiles and export."""
