"""YuniKorn's read API and metrics, at any point of the log. See docs/yunikorn-api.md."""

from hoofprint.server.yunikorn.routes import router

__all__ = ["router"]
