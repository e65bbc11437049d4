"""The few words that a cell may hold where it answers a question: yes or no, worked or failed, cast or design."""

import re

from cbr.importing.table import BLANKS
from memory.vocabulary import fold


def _meanings(spellings: dict[str, str]) -> dict[str, str]:
    meanings = {word: meaning for meaning, words in spellings.items() for word in words.split(",")}
    return dict.fromkeys(BLANKS, "") | meanings


_YES, _NO = "yes,y,true,x,1,1.0,✓,✔,ja,wahr,sim,si,sí,oui", "no,n,false,0,0.0,✗,✘,nein,falsch,não,non"

FLAGS = _meanings({"yes": _YES, "no": _NO})
STATUSES = _meanings(
    {
        "cast": "cast,made,produced,in production,production,series",
        "design": "design,in design,draft,concept,new design,not cast",
    }
)
OUTCOMES = _meanings(
    {
        "worked": _YES.replace(",x,", ",")
        + ",worked,works,it worked,ok,okay,success,successful,effective,fixed,solved,"
        "resolved,cured,pass,passed,good,verified,io,i.o,erfolgreich,wirksam,behoben,resolvido,resolveu,eficaz,funcionou",
        "failed": _NO + ",failed,fail,failure,nok,ng,not ok,ineffective,not effective,unsuccessful,did not work,"
        "didn't work,didnt work,no effect,no change,no improvement,not fixed,not solved,not resolved,recurred,worse,"
        "no good,no better,nio,n.i.o,erfolglos,unwirksam,nicht wirksam,nicht behoben,keine besserung,não resolveu,"
        "não resolvido,não funcionou,ineficaz,sem efeito",
        "": "pending,open,tbd,tbc,unknown,unverified,not verified,in progress,ongoing,not yet,too early,offen,"
        "in arbeit,pendente,em andamento,em aberto",
    }
)
NO_DEFECT = BLANKS | {
    "none",
    "ok",
    "nil",
    "no defect",
    "no defects",
    "sound",
    "i.o.",
    "kein",
    "keine",
    "nenhum",
    "sem defeito",
}


def meaning(text: str, meanings: dict[str, str]) -> str | None:
    """What a cell says: "" for nothing, and None where it is none of the words."""
    word = fold(text[:40]).replace("’", "'")
    if word in meanings:
        return meanings[word]
    said = {meanings.get(re.sub(r"(?<=\w)[.!]+$", "", clause)) for clause in re.split(r", | [-–] ", word)}
    return said.pop() if len(said) == 1 else None  # "Yes - fixed" says one thing twice
