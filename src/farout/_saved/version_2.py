"""The checks and their parts as format version 2 saves them. Names and keys here never follow a rename in memory."""

import numpy as np

from farout._auto.context import Context
from farout._auto.date_order import DateOrder
from farout._auto.dependencies import Dependencies
from farout._auto.far_dates import FarDates
from farout._auto.features import Features
from farout._auto.misspellings import Misspellings
from farout._auto.relations import Relations
from farout._auto.terms import Curve, GroupLevel, NearbyRows
from farout._auto.time.pattern import Pattern
from farout._auto.time.scale import Scale
from farout._auto.time.seasons import Season
from farout._auto.time.series import Series
from farout._auto.time.spikes_of_version_1 import SpikeCheck, Spikes
from farout._checks.limits import Limits
from farout._checks.rows import Detector, WholeRows
from farout._layouts import saves
from farout._stats.ellipsoid import Ellipsoid
from farout._stats.ensemble import Ensemble
from farout._stats.forest import Forest
from farout._stats.neighbours import Neighbours
from farout._stats.scaling import Scaling

VERSION = 2


def _arrays(keys: str) -> dict[str, type]:
    return dict.fromkeys(keys.split(), np.ndarray)


# Limits are saved apart from their checks, under `columns`, where people can edit them.
saves(Limits, "limits", _arrays("centre"))
saves(
    Context,
    "context",
    _arrays("centre usual uninformative population")
    | {"labels": list, "origins": list, "names_groups": bool, "relations": Relations | None},
)
saves(Series, "series", _arrays("usual columns") | {"groups": list, "patterns": list})
saves(SpikeCheck, "spike check", _arrays("usual") | {"spikes": Spikes})
saves(Misspellings, "misspellings", {"common": list, "rows": list, "accepted": list, "loosest": list})
saves(
    Dependencies,
    "dependencies",
    {"labels": list, "origins": list}
    | dict.fromkeys(["pairs", "starts", "full", "keys", "usual", "rows", "exceptions"], np.ndarray),
)
saves(FarDates, "far dates", {"first": float, "last": float, "gap": float, "latest": float, "spared": np.ndarray})
saves(DateOrder, "date order", dict.fromkeys(["bounds", "usual", "orders"], np.ndarray))
saves(WholeRows, "rows", _arrays("median") | {"detector": Detector, "reach": np.ndarray | None})

saves(Scaling, "scaling", _arrays("centre scale"))
saves(Ellipsoid, "ellipsoid", _arrays("mean covariance") | {"scaling": Scaling})
saves(Forest, "forest", _arrays("splits feature threshold links sizes path") | {"scaling": Scaling, "tree_rows": int})
saves(Neighbours, "neighbours", _arrays("reference") | {"scaling": Scaling, "nearest": int})
saves(
    Ensemble,
    "ensemble",
    _arrays("offsets") | {"neighbours": Neighbours, "ellipsoid": Ellipsoid, "forest": Forest, "standard": Scaling},
)
saves(Features, "features", _arrays("shift sign") | {"scaling": Scaling})
saves(
    Relations,
    "relations",
    _arrays("target partners coefficients widening span bias spread reach floor partial_reach rounding bounds slack")
    | {"features": Features, "terms": list},
)
saves(Spikes, "spikes", _arrays("columns noise reach floor"))
saves(Scale, "scale", {"power": float, "knee": float})
saves(Season, "season", {"name": str, "period": float, "profile": np.ndarray, "is_smooth": bool})
saves(
    Pattern,
    "pattern",
    _arrays("halves spread reach span levels rises")
    | {
        "scale": Scale,
        "seasons": list,
        "step": float,
        "resolution": float,
        "has_memory": bool,
        "least_jump": float,
        "rise": float,
        "last_level": float,
        "wander": float,
    },
)
saves(GroupLevel, "group level", _arrays("lines keys level spread"))
saves(Curve, "curve", _arrays("lines knots level roughness"))
saves(NearbyRows, "nearby rows", _arrays("lines") | {"feature": int})
