"""Scoring tables of cases, held in data frames or streamed from files."""

from sumout.cases.frames import predict

__all__ = ["predict"]
