"""Fetch what is new from EDGAR, feeds and Yahoo into a folder, from which it is ingested as any file is."""
