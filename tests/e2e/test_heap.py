"""The heap of the test program, against what the program says it planted."""

import pytest

from ..harness.tools import by, column, coredig, failure, row, rows


def test_counts_and_sizes_are_exact(planted):
    histogram = by("type", rows(planted, "histogram"))
    counts = planted.report["counts"]
    assert {name: histogram[name]["count"] for name in counts} == counts
    # Before .NET 8 the program also measures what the runtime allocates for a type's first use.
    # There the sizes are compared with ClrMD's alone.
    for name, size in planted.report["sizes"].items() if planted.variant.major >= 8 else ():
        assert histogram[name]["bytes"] == size * counts[name], name


def test_every_type_is_named_and_statics_are_one(planted):
    names = column("type", rows(planted, "histogram"))
    anonymous = ["(statics)"] if planted.variant.runtime == "nativeaot" else []
    assert [name for name in names if name.startswith("(")] == anonymous
    assert not [name for name in names if "`" in name or "S_P_CoreLib" in name]
    assert "System.Collections.Generic.Dictionary<System.String, Shop.Customer>+Entry[]" in names
    assert "Free" not in names


@pytest.mark.any_runtime
def test_every_region_parses_and_every_reference_lands(planted):
    assert rows(planted, "verify") == []
    summary = coredig(planted, "-e", "verify").out
    objects = row(planted, "histogram | sum count")["sum"]
    assert f"No problems in {objects:,} objects" in summary


@pytest.mark.any_runtime
def test_listing_agrees_with_histogram_on_any_number_of_threads(planted):
    listed = {
        each["key"]: (each["count"], each["size"]) for each in rows(planted, "objects | group type")
    }
    for threads in ("1", "5"):
        counted = {}
        for each in rows(planted, "histogram", "-j", threads):
            count, size = counted.get(each["type"], (0, 0))
            counted[each["type"]] = (count + each["count"], size + each["bytes"])
        assert counted == listed


def test_objects_are_in_their_generations(planted):
    objects = by("address", rows(planted, "objects"))
    expected = {
        "order": "gen2",
        "large": "loh",
        "pinned": "poh",
        "frozen": "frozen" if planted.variant.major >= 8 else "gen2",
        "parcel": "gen0",
    }
    assert {name: objects[planted.address(name)]["generation"] for name in expected} == expected
    addresses = [int(address, 16) for address in objects]
    assert addresses == sorted(addresses)


@pytest.mark.needs("names")
def test_fields_by_name(planted):
    shown = rows(planted, f"object {planted.address('order')}")
    assert {each["field"]: (each["type"], each["value"]) for each in shown} == {
        "Id": ("System.Int64", "7"),
        "Customer": ("Shop.Customer", planted.address("customer")),
        "Total": ("System.Double", "10.5"),
        "Status": ("Shop.Status", "Paid"),
        "Options": ("Shop.Options", "Gift | Insured"),
        "Shipping": ("Shop.Money", '{Cents = 107, Currency = "EUR"}'),
        "Discount": ("System.Int16", "-7"),
        "Weight": ("System.Single", "0.25"),
    }
    assert set(column("target", shown)) == {planted.address("order")}
    assert by("field", shown)["Discount"]["number"] == -7
    assert contents(planted, "customer") == {
        "Id": "3",
        "Name": '"Edsger"',
        "Active": "true",
        "Initial": "'E'",
    }


def contents(dump, name, options=""):
    return {
        each["field"]: each["value"]
        for each in rows(dump, f"object {dump.address(name)} {options}")
    }


@pytest.mark.needs("names")
def test_strings_arrays_and_collections_by_content(planted):
    assert contents(planted, "frozen") == {None: '"frozen: the customer is always right"'}
    assert contents(planted, "awkward") == {None: r'"=naïve \"quote\"\n\u001b[31m😀"'}
    assert list(contents(planted, "primes").values()) == ["2", "3", "5", "7", "11"]
    assert list(contents(planted, "customers")) == [
        '["Ada"]',
        '["Grace"]',
        '["Edsger"]',
        '["Barbara"]',
    ]
    assert contents(planted, "prices") == {"[7]": '{Cents = 700, Currency = "USD"}'}
    assert contents(planted, "grid") == {
        f"[{i},{j}]": str(3 * i + j + 1) for i in (0, 1) for j in (0, 1, 2)
    }
    assert contents(planted, "items", "--depth 2")["[2].Sku"] == '"sku-2"'
    assert contents(planted, "jagged", "--depth 2")["[1][1]"] == "3"
    assert contents(planted, "primes", "--raw")["_size"] == "5"
    assert row(planted, f"object {planted.address('large')} | count")["count"] == 100_001


@pytest.mark.needs("names")
def test_the_frameworks_values_as_people_write_them(planted):
    shown = rows(planted, "object Shop.Store.Invoices[-1]")
    assert {each["field"]: (each["type"], each["value"]) for each in shown} == {
        "Price": ("System.Decimal", "-7922816251426433759354395.0335"),
        "Issued": ("System.DateTime", "2024-02-29T13:04:05.6780000Z"),
        "Terms": ("System.TimeSpan", "-30.01:02:03"),
        "Key": ("System.Guid", "00112233-4455-6677-8899-aabbccddeeff"),
        "Rating": ("System.Nullable<System.Int32>", "null"),
        "Paid": ("System.Nullable<System.DateTime>", "1969-12-31T00:00:00.0000000"),
    }
    assert row(planted, "print Shop.Store.Invoices[37].Price")["value"] == "0.10"
    for condition, count in {
        "Price == 0.3": 1,
        "Price > 5": 49,
        "Rating == null": 51,
        "Rating == 0": 1,
        'Issued >= "2024-02"': 2,
        "Issued > Shop.Store.Invoices[0].Issued": 1,
        "Issued < Shop.Store.Invoices[-1].Issued": 100,
        "Paid != null": 1,
        "Paid < Issued": 1,
        "Terms == -(30 * 86400 + 3723)": 1,
    }.items():
        found = row(planted, f"objects --type Shop.Invoice | where {condition} | count")
        assert found["count"] == count, condition


@pytest.mark.needs("names")
def test_a_concurrent_dictionary_by_content(planted):
    keys = column("field", rows(planted, "object Shop.Store.Invoices"))
    assert sorted(keys) == sorted(f"[{key}]" for key in (-1, *range(0, 3700, 37)))
    assert row(planted, "print Shop.Store.Invoices.Count")["number"] == 101
    assert "no such entry" in failure(planted, "-e", "print Shop.Store.Invoices[1]")
    assert "no collection" in failure(planted, "-e", "print Shop.Store.Cart[1]")


@pytest.mark.needs("names")
def test_boxes_and_types_built_at_run_time(planted):
    assorted = contents(planted, "assorted", "--depth 2")
    assert assorted["[0].Value"] == "12"
    assert assorted["[1].Value"] == '"boxed"'
    assert assorted["[6]"] == '{Cents = 5, Currency = "GBP"}'
    assert assorted["[7]"] == "Paid"
    # DWARF describes the shared instantiation, which has the names, only from .NET 10 on.
    named = planted.variant.major >= 10 or planted.variant.form != "aot"
    assert assorted["[10].Second" if named else "[10].+0x10"] == "null"


@pytest.mark.needs("names")
def test_statics(planted):
    statics = by("name", rows(planted, "statics Shop.*"))
    assert statics["Shop.Store.Visits"]["number"] == planted.report["visits"]
    assert statics["Shop.Store.Latest"]["value"] == "Shipped"
    assert statics["Shop.Store.Float"]["value"] == '{Cents = 995, Currency = "CHF"}'
    for field in ("Orders", "Customers", "Prices", "Primes", "Grid", "Large", "Pinned", "Awkward"):
        assert statics[f"Shop.Store.{field}"]["address"] == planted.address(field.lower())
    assert statics["Shop.Box<Shop.Order>.Last"]["address"] == planted.address("last_order")
    assert statics["Shop.Box<System.Int32>.Last"]["number"] == planted.report["last_int"]


@pytest.mark.needs("names")
def test_expressions_reach_statics_fields_and_entries(planted):
    assert row(planted, 'print Shop.Store.Customers["Grace"].Id')["number"] == 2
    assert row(planted, "print Shop.Store.Orders[7].Customer.Name.Length")["number"] == len(
        "Edsger"
    )
    assert row(planted, "print Shop.Box<Shop.Order>.Last.Shipping.Cents")["number"] == 142
    assert row(planted, f"print ((object){planted.address('orders')}).Count")["number"] == 1000


def test_whatis_finds_the_object_around_an_address(planted):
    inside = hex(int(planted.address("large"), 16) + 5000)
    found = row(planted, f"whatis {inside}")
    assert (found["target"], found["type"], found["offset"], found["generation"]) == (
        planted.address("large"),
        "Shop.Pixel[]",
        5000,
        "loh",
    )
