import pandas as pd
import pytest

import finloom


def rows(lines):
    """Facts from lines of `day subject relation object`, then any `column=value`. The days are of March 2020."""
    for line in lines.replace(";", "\n").split("\n"):
        if line.strip():
            day, subject, relation, target, *others = line.split()
            fact = {"subject": subject, "relation": relation, "object": target, "evidence": line.strip()}
            fact |= dict(pair.split("=") for pair in others)
            fact = {name: value if name == "relation" else value.replace("_", " ") for name, value in fact.items()}
            yield {**fact, "published_at": f"2020-03-{int(day):02}T15:00:00Z"}


@pytest.fixture(scope="session")
def store_of(tmp_path_factory):
    def store_of(lines):
        store = finloom.open(tmp_path_factory.mktemp("graph") / "market.finloom")
        store.ingest(pd.DataFrame(rows(lines) if isinstance(lines, str) else lines))
        return store

    return store_of


@pytest.fixture(scope="session")
def market(store_of):
    return store_of(
        """
        1 Mine supplies Mill; 1 Quarry supplies Mill; 2 Mill supplies Orion object_ticker=ORN source=wire
        3 Mill supplies Orion object_ticker=ORN source=paper; 2 Chipco supplies Orion object_ticker=ORN
        2 Orion supplies Shop subject_ticker=ORN; 2 Shop supplies Mine; 4 Chipco supplies Vega
        3 Orion produces Electric_Cars subject_ticker=ORN; 3 Vega launches car; 3 Lyra produces carpets
        4 Vega produces batteries; 4 Fleetco consumes Electric_Cars; 5 Lyra launches Flying_Car status=planned
        1 Orion operates_in Ohio subject_ticker=ORN; 1 Lyra expands_to Ohio; 1 Vega operates_in New_Ohio
        1 Ann_Lee works_for Orion object_ticker=ORN; 9 Orion parts_with Ann_Lee subject_ticker=ORN
        9 Orion appoints Bo_Ray subject_ticker=ORN; 2 Vega collaborates_with Orion object_ticker=ORN
        2 Goldbank rates Orion object_ticker=ORN; 2 Goldbank upgrades Lyra; 2 Goldbank contracts_with Lyra
        2 Goldbank rates Vega; 3 Reuters collaborates_with Lyra; 3 Reuters collaborates_with Vega
        5 Orion acquires Vega subject_ticker=ORN status=planned
        5 Orion acquires Lyra subject_ticker=ORN status=rumoured
        5 Mill acquires Quarry status=planned; 8 Mill acquires Quarry status=denied
        5 Shop acquires Kiosk status=planned; 8 Shop acquires Kiosk; 6 Orion increases revenue subject_ticker=ORN
        7 Delta_Air supplies Kiosk; 7 Delta_Apparel supplies Kiosk; 7 Société_Générale_SA owns Kiosk status=rumoured
        7 Jordan works_for Fleetco subject_type=person; 7 Fleetco operates_in Jordan object_type=place
        """
    )


@pytest.fixture(scope="session")
def network(market):
    return market.network()
