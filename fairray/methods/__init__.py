"""The methods by name. Each is a section of a recipe, and declares its stages."""

from fairray.config.registry import Registry
from fairray.methods.consistency import ConsistencyMethod
from fairray.methods.dpo import DpoMethod
from fairray.methods.fairwords import FairwordsMethod
from fairray.methods.selfdebias import SelfDebiasMethod
from fairray.stages.recipe import Method

METHODS = Registry[type[Method]](
    "method",
    "fairray.methods",
    Method,
    [SelfDebiasMethod, FairwordsMethod, DpoMethod, ConsistencyMethod],
)
