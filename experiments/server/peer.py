"""A plain Starlette application under uvicorn, which echoes or calls alt-profanity-check."""

import argparse

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route


def echo():
    return lambda asked: asked


def profanity_check():
    from profanity_check import predict_prob

    predict_prob(["warm up"])
    return lambda asked: {"probability": float(predict_prob([asked["text"]])[0])}


def main():
    peers = {"echo": echo, "alt-profanity-check": profanity_check}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("--port", type=int, required=True)
    arguments = parser.parse_args()
    answer = peers[arguments.peer]()

    async def analyze(request):
        asked = msgspec.json.decode(await request.body())
        return Response(msgspec.json.encode(answer(asked)), media_type="application/json")

    async def health(request):
        return Response()

    app = Starlette(
        routes=[Route("/v1/analyze", analyze, methods=["POST"]), Route("/health", health)]
    )
    # The same savings as `offenseval serve` makes.
    uvicorn.run(
        app,
        host="127.0.0.1",
        port=arguments.port,
        http="httptools",
        access_log=False,
        log_level="warning",
        proxy_headers=False,
        server_header=False,
    )


if __name__ == "__main__":
    main()
