"""The names that people give their columns, for each role. They are matched without case, accents or spacing."""

_NUMBERED = ("", " no", " nr", " number", " num", " id", " code", " ref", " ref no", " reference")
_THINGS = ("part", "item", "sku", "article", "casting", "product", "component")

# Each list runs from the surest name to the least sure. Of two columns that fit a role, the surer one gets it.
_ENGLISH = {
    "part": ",".join(
        [
            "part",
            *(thing + ending for thing in _THINGS for ending in _NUMBERED[1:]),
            "sku,pn,p n,material no,material nr,material number,matnr,stock code,stock no,item,article",
        ]
    ),
    "revision": "revision,rev,rev no,revision no,revision level,rev level,part revision,drawing revision",
    "name": "name,part name,item name,product name,description,part description,item description,"
    "material description,product description,designation,title,desc",
    "status": "status,part status",
    "features": "features,feature,feature list,feature name,tags,tag,keywords",
    "price": "price,unit price,piece price,net price,price each,purchase price,standard price,std price,quoted price,"
    "unit cost,standard cost,std cost,cost",
    "currency": "currency,curr,ccy,crcy,currency code",
    "per": "per,price unit,price per,price base",
    "unit": "price uom,order price unit,opu,uom,um,unit of measure,order unit,oun,unit",
    "supplier": "supplier name,vendor name,supplier,vendor,supplier no,supplier id,supplier code,vendor no,vendor id,"
    "foundry",
    "quantity": "quantity,qty,demand,order quantity,order qty,quantity ordered,qty ordered,qty shipped,units sold,"
    "sales,usage,consumption,issued,shipped,sold,units,pieces,pcs,moq",
    "date": "date,period,month,week,day,year month,cast date,pour date,order date,quote date,record date,posting date,"
    "timestamp,date time",
    "year": "year,calendar year,yr",
    "day": "day",
    "run": "run,run id,run no,run number",
    "episode": "episode,episode id,episode no,ncr,ncr no,ncr number,case id,case no,incident id,incident no",
    "defect": "defect,defect type,defect name,defects,type of defect,defect description,scrap reason,reject reason,"
    "rejection reason,nonconformity,non conformance,failure mode,problem,trouble,fault,symptom,issue,defect code",
    "cause": "cause,root cause,probable cause,possible cause,likely cause,causes,possible causes",
    "cure": "cure,remedy,corrective action,corrective actions,remedies,countermeasure,action taken,action,fix,solution,"
    "correction",
    "outcome": "outcome,worked,effective,effectiveness,did it work,successful,success,fixed,solved,result",
    "poured": "poured,qty poured,quantity poured,poured qty,qty cast,cast qty,qty made,pcs poured,produced,"
    "qty produced,quantity produced,total quantity,total qty,batch size,lot size,inspected",
    "scrapped": "scrapped,scrap,qty scrapped,quantity scrapped,scrapped qty,scrap qty,qty scrap,scrap quantity,"
    "pcs scrapped,scrap pcs,rejected,rejects,qty rejected,rejected qty,reject qty,defective",
    "notes": "notes,note,remarks,remark,comments,comment,description,details",
}
_GERMAN = {
    "part": "artikelnummer,artikel nr,art nr,teilenummer,teile nr,sachnummer,sach nr,materialnummer,artikel,teil",
    "revision": "anderungsindex,anderungsstand",
    "name": "bezeichnung,benennung,artikelbezeichnung,materialkurztext,kurztext",
    "features": "merkmale",
    "price": "preis,stuckpreis,einzelpreis,nettopreis,einkaufspreis,ek preis,standardpreis",
    "currency": "wahrung,wahrg,waehrung",
    "per": "preiseinheit,pro,pe",
    "unit": "bpm,mengeneinheit,me,einheit",
    "supplier": "lieferantenname,lieferant",
    "quantity": "menge,bestellmenge,bedarf,verbrauch,absatz,stuckzahl",
    "date": "datum,monat,kalenderwoche,kw,woche,giessdatum,buchungsdatum,belegdatum,gultig ab",
    "year": "jahr,kalenderjahr",
    "day": "tag",
    "defect": "fehler,fehlerart,fehlerbild,gussfehler,ausschussgrund",
    "cause": "ursache,fehlerursache",
    "cure": "abhilfe,massnahme,massnahmen,abstellmassnahme,korrekturmassnahme",
    "outcome": "ergebnis,wirksam,wirksamkeit",
    "poured": "gegossen,abgegossen,gefertigt,produziert",
    "scrapped": "ausschuss,ausschussmenge",
    "notes": "bemerkung,bemerkungen,kommentar",
}
_PORTUGUESE = {
    "part": "codigo da peca,codigo do item,codigo do produto,codigo do material,cod peca,cod item,cod produto,peca",
    "revision": "revisao",
    "name": "descricao,denominacao,nome",
    "features": "caracteristicas",
    "price": "preco,preco unitario,preco unit,valor unitario,valor unit,custo unitario,custo",
    "currency": "moeda",
    "unit": "unidade,un",
    "supplier": "fornecedor",
    "quantity": "quantidade,qtd,qtde,demanda,consumo",
    "date": "data,mes,semana,periodo",
    "year": "ano",
    "day": "dia",
    "defect": "defeito,tipo de defeito,motivo do refugo",
    "cause": "causa,causa raiz",
    "cure": "acao corretiva,acao,solucao",
    "outcome": "resultado,eficaz,eficacia",
    "poured": "qtd produzida,qtde produzida,quantidade produzida,qtd vazada,produzidas,vazadas",
    "scrapped": "qtd refugada,qtde refugada,quantidade refugada,refugo,refugadas",
    "notes": "observacao,observacoes,obs",
}
NAMES = {
    role: ",".join(names[role] for names in (_ENGLISH, _GERMAN, _PORTUGUESE) if role in names) for role in _ENGLISH
}
