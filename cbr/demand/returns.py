"""Returns that exceed their period's sales, set against the earlier sales that they undo."""

import numpy as np
from numpy.typing import NDArray


def net_of_returns(booked: NDArray[np.float64], season: int) -> NDArray[np.float64]:
    """A return undoes the latest period within a year that can hold it; else the latest sales, or ones not on record.

    A large order that comes back months later would otherwise wipe out the ordinary demand in between.
    """
    rows = np.flatnonzero((booked < 0).any(axis=1))
    if not len(rows):
        return booked
    netted, demand = booked[rows], booked.copy()
    for period in range(1, netted.shape[1]):
        returning = np.flatnonzero(netted[:, period] < 0)
        holds = netted[returning, max(period - season, 0) : period] >= -netted[returning, period, None]
        found = holds.any(axis=1)
        returning, source = returning[found], period - 1 - holds[found, ::-1].argmax(axis=1)
        netted[returning, source] += netted[returning, period]
        netted[returning, period] = 0
    owed = np.zeros(len(rows))
    for column in netted.T[::-1]:
        net = column - owed
        column[:] = np.maximum(net, 0)
        owed = np.where(np.isnan(net), owed, np.maximum(-net, 0))
    demand[rows] = netted
    return demand
