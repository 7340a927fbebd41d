"""The routes that change the store: rejecting a fact and merging entities, and taking either back."""

from fastapi import APIRouter, Response

from finloom.web import parameters as p
from finloom.web.answers import answer, page

router = APIRouter(prefix="/api")


@router.get("/corrections")
def corrections(explorer: p.Served, limit: p.Limit = 100, offset: p.Offset = 0) -> Response:
    """The rejections, links and merges in force. They apply at every date."""
    return page(explorer.view().corrections, limit, offset)


@router.put("/rejections/{fact_id}")
def reject(explorer: p.Served, fact_id: str) -> Response:
    """Keep a fact out of every view."""
    explorer.store.reject(fact_id)
    return answer({"fact_id": fact_id, "rejected": True})


@router.delete("/rejections/{fact_id}")
def restore(explorer: p.Served, fact_id: str) -> Response:
    """Take a rejection back."""
    explorer.store.reject(fact_id, undo=True)
    return answer({"fact_id": fact_id, "rejected": False})


@router.post("/merges")
def merge(explorer: p.Served, merge: p.Merge) -> Response:
    """Make an entity that has no ticker part of another. The answer has both ids."""
    return answer(explorer.store.merge(merge.entity, merge.into))


@router.delete("/merges")
def unmerge(explorer: p.Served, entity: p.Entity) -> Response:
    """Take a merge back."""
    return answer(explorer.store.merge(entity, undo=True))
