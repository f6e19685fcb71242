export const PEERS = ["langchain", "vanna"] as const;

export type PeerName = (typeof PEERS)[number];

export const REQUIREMENTS = [
  "chromadb==1.5.9",
  "langchain-classic==1.1.0",
  "langchain-community==0.4.2",
  "langchain-core==1.9.6",
  "langchain-openai==1.8.11",
  "openai==3.76.1",
  "sqlalchemy==2.1.10",
  "vanna==2.0.2",
];

/**
 * Answers one line of JSON with another. Each peer is set up as its own guide to SQLite does it, at
 * temperature 0. Vanna's agent needs a model that calls tools, so this is its retrieval pipeline.
 */
export const PROGRAM = `
import json, sys, tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from time import perf_counter

Asker = Callable[[str], str]
setup: dict[str, str] = json.loads(sys.stdin.readline())
answers, sys.stdout = sys.stdout, open(Path(setup["folder"], "printed.log"), "w")

def langchain(file: str) -> Asker:
    from langchain_classic.chains import create_sql_query_chain
    from langchain_community.utilities import SQLDatabase
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(base_url=setup["chatUrl"], api_key="none", model="model", temperature=0)
    database = SQLDatabase.from_uri(f"sqlite:///{file}")
    try:
        database.get_table_info()
    except (TypeError, ValueError):
        # It cannot show a value that is not of its column's type, so a user would turn the rows off.
        database = SQLDatabase.from_uri(f"sqlite:///{file}", sample_rows_in_table_info=0)
    chain = create_sql_query_chain(model, database)
    return lambda question: chain.invoke({"question": question})

@cache
def vanna_parts() -> tuple[type, dict[str, object]]:
    from chromadb import EmbeddingFunction
    from openai import OpenAI
    from vanna.legacy.chromadb import ChromaDB_VectorStore
    from vanna.legacy.openai import OpenAI_Chat

    chat = OpenAI(base_url=setup["chatUrl"], api_key="none")
    encoder = OpenAI(base_url=setup["embeddingUrl"], api_key=setup["embeddingKey"])

    @cache
    def embed(text: str) -> list[float]:
        reply = encoder.embeddings.create(input=text, model="model", encoding_format="float")
        return reply.data[0].embedding

    class Embedder(EmbeddingFunction):
        def __init__(self) -> None:
            pass

        def __call__(self, input: list[str]) -> list[list[float]]:
            return [embed(text) for text in input]

    class Vanna(ChromaDB_VectorStore, OpenAI_Chat):
        def __init__(self, config: dict[str, object]) -> None:
            ChromaDB_VectorStore.__init__(self, config=config)
            OpenAI_Chat.__init__(self, client=chat, config=config)

    return Vanna, {"model": "model", "temperature": 0, "embedding_function": Embedder()}

def vanna(file: str) -> Asker:
    kind, config = vanna_parts()
    peer = kind({**config, "path": tempfile.mkdtemp(dir=setup["folder"])})
    peer.connect_to_sqlite(file)
    for ddl in peer.run_sql("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")["sql"]:
        peer.train(ddl=ddl)
    return lambda question: peer.generate_sql(question, allow_llm_to_see_data=True)

prepare: Callable[[str], Asker] = cache({"langchain": langchain, "vanna": vanna}[setup["peer"]])
for line in sys.stdin:
    task: dict[str, str] = json.loads(line)
    try:
        ask: Asker = prepare(task["file"])
        started: float = perf_counter()
        answer: dict[str, object] = {"sql": ask(task["question"])}
        answer["ms"] = round(1000 * (perf_counter() - started))
    except ImportError:
        raise
    except Exception as error:
        answer = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(answer), file=answers, flush=True)
`;
