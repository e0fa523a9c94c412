// Reads and writes MCAP with the libraries of its makers, which tools/install-packages puts into FOLDER.
//   node mcap_peer.mjs FOLDER indexed|streamed FILE    prints "TOPIC TIME JSON" for each message
//   node mcap_peer.mjs FOLDER chunked|unchunked|lz4 FILE    writes two frames among other things
import assert from "node:assert";
import fs from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [folder, action, file] = process.argv.slice(2);
const load = (name) => import(pathToFileURL(createRequire(`${folder}/`).resolve(name)));
const { McapIndexedReader, McapStreamReader, McapWriter, TempBuffer } = await load("@mcap/core");
const { parse } = await load("@foxglove/rosmsg");
const { MessageReader, MessageWriter } = await load("@foxglove/rosmsg2-serialization");
const { decompress } = await load("fzstd");

const decompressHandlers = { zstd: (packed, size) => decompress(packed, new Uint8Array(Number(size))) };
const text = (bytes) => new TextDecoder().decode(bytes);
const bytes = (string) => new TextEncoder().encode(string);

function decoderOf(schema) {
  if (schema.encoding === "jsonschema") {
    const { properties } = JSON.parse(text(schema.data));
    return (data) => {
      const value = JSON.parse(text(data));
      for (const key in value) assert.equal(typeof value[key], properties[key].type);
      return value;
    };
  }
  assert.match(schema.name, /^[a-z][a-z0-9_]*\/msg\/[A-Z][A-Za-z0-9]*$/);
  const reader = new MessageReader(parse(text(schema.data), { ros2: true }));
  return (data) => reader.readMessage(data);
}

const decoders = new Map();
function print(message, channel, schema) {
  if (!decoders.has(schema.id)) decoders.set(schema.id, decoderOf(schema));
  const plain = (_, value) => (typeof value === "bigint" ? `${value}` : ArrayBuffer.isView(value) ? [...value] : value);
  console.log(`${channel.topic} ${message.logTime} ${JSON.stringify(decoders.get(schema.id)(message.data), plain)}`);
}

async function readIndexed() {
  const whole = fs.readFileSync(file);
  const reader = await McapIndexedReader.Initialize({
    readable: {
      size: async () => BigInt(whole.length),
      read: async (offset, size) => whole.subarray(Number(offset), Number(offset + size)),
    },
    decompressHandlers,
  });
  assert.notEqual(reader.footer.summaryCrc, 0);
  assert(reader.chunkIndexes.every((chunk) => chunk.compression === "zstd"));
  const counts = new Map([...reader.channelsById.keys()].map((id) => [id, 0n]));
  const times = [];
  for await (const message of reader.readMessages({ validateCrcs: true })) {
    const channel = reader.channelsById.get(message.channelId);
    print(message, channel, reader.schemasById.get(channel.schemaId));
    counts.set(channel.id, counts.get(channel.id) + 1n);
    times.push(message.logTime);
  }
  const { channelMessageCounts, messageCount, chunkCount, messageStartTime, messageEndTime } = reader.statistics;
  assert.deepEqual(channelMessageCounts, counts);
  assert.deepEqual(
    [messageCount, chunkCount, messageStartTime, messageEndTime],
    [BigInt(times.length), reader.chunkIndexes.length, times[0], times.at(-1)],
  );
  for await (const { name, metadata } of reader.readMetadata())
    console.log(`${name} format ${metadata.get("format")}, profile '${reader.header.profile}'`);
}

function readStreamed() {
  const reader = new McapStreamReader({ decompressHandlers, validateCrcs: true });
  reader.append(fs.readFileSync(file));
  const known = { Schema: new Map(), Channel: new Map() };
  for (let record; (record = reader.nextRecord()); ) {
    known[record.type]?.set(record.id, record);
    if (record.type !== "Message") continue;
    const channel = known.Channel.get(record.channelId);
    print(record, channel, known.Schema.get(channel.schemaId));
  }
  console.log(reader.done() ? "whole" : "cut");
}

async function write() {
  const writable = new TempBuffer();
  const compressChunk = action === "lz4" ? (data) => ({ compression: "lz4", compressedData: data }) : undefined;
  const writer = new McapWriter({ writable, useChunks: action !== "unchunked", compressChunk });
  await writer.start({ profile: "", library: "peer" });
  const flags = ["extended", "remote", "error", "fd", "bit_rate_switch", "error_state", "sent"];
  const definition = `uint32 id\n${flags.map((flag) => `bool ${flag}\n`).join("")}uint8[<=64] data\n`;
  const schemaId = await writer.registerSchema({
    name: "executor_msgs/msg/CanFrame",
    encoding: "ros2msg",
    data: bytes(definition),
  });
  const metadata = new Map();
  const frames = await writer.registerChannel({ topic: "/can/body", schemaId, messageEncoding: "cdr", metadata });
  const add = (channelId, time, data) =>
    writer.addMessage({ channelId, sequence: 0, logTime: time, publishTime: time, data });
  const cdr = new MessageWriter(parse(definition, { ros2: true }));
  await add(frames, 1_000_000_000n, cdr.writeMessage({ id: 0x1a5, data: [1, 2] }));
  const notes = await writer.registerChannel({ topic: "/notes", schemaId: 0, messageEncoding: "json", metadata });
  await add(notes, 1_500_000_000n, bytes('{"road":"wet"}'));
  await writer.addAttachment({ name: "map", logTime: 0n, createTime: 0n, mediaType: "", data: new Uint8Array(99999) });
  await add(frames, 2_000_000_000n, cdr.writeMessage({ id: 5, extended: true, fd: true, data: [3] }));
  await writer.end();
  fs.writeFileSync(file, writable.get());
}

await ({ indexed: readIndexed, streamed: readStreamed }[action] ?? write)();
