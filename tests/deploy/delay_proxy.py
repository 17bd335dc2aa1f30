"""A loopback TCP proxy that adds latency without limiting bandwidth.

Usage: delay_proxy.py TARGET_PORT ROUND_TRIP_MS. Prints the port on which it listens.
"""

import asyncio
import sys


async def forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
    """Copies `reader` to `writer`, delaying each chunk by `delay` seconds."""
    loop = asyncio.get_running_loop()
    chunks: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def write_chunks() -> None:
        while True:
            due_time, chunk = await chunks.get()
            await asyncio.sleep(due_time - loop.time())
            if not chunk:
                return writer.close()
            writer.write(chunk)

    writing = asyncio.create_task(write_chunks())
    try:
        while chunk := await reader.read(1 << 20):
            chunks.put_nowait((loop.time() + delay, chunk))
    except ConnectionError:
        pass
    chunks.put_nowait((loop.time() + delay, b""))
    await writing


async def main(target_port: int, round_trip_ms: int) -> None:
    async def handle_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        target_reader, target_writer = await asyncio.open_connection("127.0.0.1", target_port)
        delay = round_trip_ms / 2000
        await asyncio.gather(
            forward(reader, target_writer, delay), forward(target_reader, writer, delay)
        )

    server = await asyncio.start_server(handle_connection, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2])))
