"""The names that people give their columns."""

import re
import unicodedata
from functools import lru_cache

from cbr.intake.terms import ROLES, TableName

_NUMBERED = ("", " no", " nr", " number", " num", " id", " code", " ref", " ref no", " reference")
_THINGS = ("part", "item", "sku", "article", "casting", "product", "component")

# Each list runs from the surest name to the least sure. Of two columns that fit a role, the surer one gets it.
_NAMES = {
    "part": ",".join(
        [
            "part",
            *(thing + ending for thing in _THINGS for ending in _NUMBERED[1:]),
            "sku,pn,p n,material no,material nr,material number,matnr,stock code,stock no",
            "artikelnummer,artikel nr,teilenummer,sachnummer,materialnummer,item,article,artikel,teil",
        ]
    ),
    "revision": "revision,rev,rev no,revision no,revision level,rev level,part revision,drawing revision",
    "name": "name,part name,item name,product name,description,part description,item description,"
    "material description,product description,designation,title,desc,bezeichnung,benennung",
    "status": "status,part status",
    "features": "features,feature,feature list,feature name,tags,tag,keywords,merkmale",
    "price": "price,unit price,piece price,net price,price each,purchase price,standard price,quoted price,unit cost,"
    "standard cost,cost,preis",
    "currency": "currency,curr,ccy,crcy,currency code,wahrung",
    "per": "per,price unit,price per,price base,preiseinheit",
    "supplier": "supplier,vendor,supplier name,vendor name,supplier no,supplier id,supplier code,vendor no,vendor id,"
    "foundry,lieferant",
    "quantity": "quantity,qty,demand,order quantity,order qty,quantity ordered,qty ordered,qty shipped,units sold,"
    "sales,usage,consumption,issued,shipped,sold,units,pieces,pcs,moq,menge",
    "date": "date,period,month,week,day,year month,cast date,pour date,order date,quote date,record date,posting date,"
    "timestamp,date time,datum",
    "episode": "episode,episode id,episode no,ncr,ncr no,ncr number,case id,case no,incident id,incident no",
    "defect": "defect,defect type,defect name,defects,type of defect,defect description,scrap reason,reject reason,"
    "rejection reason,nonconformity,non conformance,failure mode,problem,trouble,fault,symptom,issue,fehler,"
    "defect code",
    "cause": "cause,root cause,probable cause,possible cause,likely cause,causes,possible causes,ursache",
    "cure": "cure,remedy,corrective action,corrective actions,remedies,countermeasure,action taken,action,fix,solution,"
    "correction,abhilfe,massnahme",
    "outcome": "outcome,worked,effective,effectiveness,did it work,successful,success,fixed,solved,result,ergebnis",
    "poured": "poured,qty poured,quantity poured,poured qty,qty cast,produced,qty produced,quantity produced,"
    "total quantity,total qty,batch size,lot size,inspected",
    "scrapped": "scrapped,scrap,qty scrapped,quantity scrapped,scrapped qty,scrap qty,scrap quantity,rejected,rejects,"
    "qty rejected,rejected qty,reject qty,defective,ausschuss",
    "notes": "notes,note,remarks,remark,comments,comment,description,details,bemerkung",
}
_PLACES = {
    role: {name.replace(" ", ""): place for place, name in enumerate(names.split(","))}
    for role, names in _NAMES.items()
}
_SIZES = frozenset({"weight", "length", "width", "height"})
_ID_ENDINGS = frozenset({"id", "no", "nr", "number", "code", "ref"})
_LAST_RESORTS = ("material", "casting", "product", "component", "id")
_TAG = re.compile(r"(.*\S)\s*\[(\w+)\]", re.DOTALL)


@lru_cache(maxsize=1 << 14)
def words(header: str) -> tuple[str, ...]:
    """`Part No.`, `part_no` and `partNo` are all ("part", "no"). Brackets, which hold units, are left out."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", header[:200]) if not unicodedata.combining(char))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[(\[].*?[)\]]", " ", plain).replace("#", " no ")
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


@lru_cache(maxsize=1 << 14)
def sureness(header: str, role: str) -> int | None:
    """0 for the role's own name, more for a looser one, and None where the header does not name the role."""
    if role == "price":
        if re.search(r"(?i)(/|per[\s_])\s*(kg|g|lb|t|ton|tonne|m|ft)\b", header):
            return None
        header = re.sub(
            r"(?i)[\s_/](per[\s_]*)?(\d+|pc|pcs|piece|unit|each)\b.*|[\s_](in )?(usd|eur|gbp)\b", "", header
        )
    if role in ("poured", "scrapped", "quantity") and "%" in header:
        return None
    return _PLACES.get(role, {}).get("".join(words(header)))


def id_sureness(header: str) -> int | None:
    """The same for a column that may be the part's id where nothing better is, such as `Material` or `mould_no`."""
    found = words(header)
    if len(found) == 1 and found[0] in _LAST_RESORTS:
        return _LAST_RESORTS.index(found[0])
    return len(_LAST_RESORTS) if len(found) > 1 and found[-1] in _ID_ENDINGS else None


def period_text(header: str) -> str:
    """`Mar-24` of `Demand Mar-24`."""
    return re.sub(r"(?i)^(qty|quantity|demand|sales|usage)[ _]|[ _](qty|quantity)$", "", header)


def split_tag(header: str, table: TableName) -> tuple[str, str | None]:
    """`cad [features]` states its own role."""
    tagged = _TAG.fullmatch(header)
    return (tagged[1], tagged[2].lower()) if tagged and tagged[2].lower() in ROLES[table] else (header, None)


def familiar_roles(cells: list[str], table: TableName) -> set[str]:
    """What a row's cells would name if it were the header."""
    return {role for cell in cells if 0 < len(cell) < 80 for role in _familiar(cell, table)}


@lru_cache(maxsize=1 << 14)
def _familiar(cell: str, table: TableName) -> frozenset[str]:
    if re.search(r"[,;|\t]", cell):
        return frozenset()
    name = "".join(words(cell))
    roles = [role for role in ROLES[table] if name in _PLACES.get(role, ())]
    roles += [*_SIZES.intersection(words(cell)[:1]), *filter(None, split_tag(cell, table)[1:])]
    return frozenset(roles + ["part"] * (id_sureness(cell) is not None))
