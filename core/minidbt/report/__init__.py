"""The words and tables that both front ends show."""
