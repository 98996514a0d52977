"""What every section of a recipe has in common."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A section of a recipe: frozen, and closed to keys that it doesn't know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
