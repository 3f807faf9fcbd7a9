"""The intent commits first. Each attempt locks its row, and gives the bank the row's id as the key.

A crash frees the lock, so there is no lease. psycopg2 puts the values in the text of each statement.
"""
import hashlib
import json
import os
import threading
import urllib.request
import uuid
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psycopg2

TENANTS = ("Bearer tenant-a-token", "Bearer tenant-b-token")
CONNECTIONS = threading.Semaphore(20)


@contextmanager
def connect():
    with CONNECTIONS, closing(psycopg2.connect(os.environ["DATABASE_URL"])) as db:
        yield db, db.cursor()


def digest(*parts):
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def charge(order, key):
    headers = {"Content-Type": "application/json", "Idempotency-Key": key}
    with urllib.request.urlopen(urllib.request.Request(os.environ["SINK_URL"], json.dumps(order).encode(), headers)) as reply:
        reply.read()


def create_order(key, fingerprint, order):
    with connect() as (db, cursor):
        cursor.execute("insert into payments (key, fingerprint) values (%s, %s) on conflict do nothing", (key, fingerprint))
        db.commit()
        cursor.execute("select id, fingerprint, charged from payments where key = %s for update", (key,))
        payment, first_fingerprint, charged = cursor.fetchone()
        if first_fingerprint != fingerprint:
            return 422, {"error": "This key was used with another body."}
        if not charged:
            charge(order, payment)
            cursor.execute("update payments set charged = true where key = %s", (key,))
        db.commit()
        return 201, {"id": payment}


class Orders(BaseHTTPRequestHandler):
    def route(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.split("?")[0] != "/orders":
            return 404, {"error": "No such route."}
        tenant = self.headers.get("Authorization")
        if tenant not in TENANTS:
            return 401, {"error": "Unknown token."}
        try:
            order = json.loads(body)
        except ValueError:
            return 400, {"error": "The body must be JSON."}
        key = self.headers.get("Idempotency-Key") or str(uuid.uuid4())
        return create_order(digest(tenant, key), digest(self.path, order), order)

    def do_POST(self):
        try:
            status, reply = self.route()
        except Exception as error:
            self.log_error("%s", error)
            status, reply = 503, {"error": "Try again with the same key."}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


with connect() as (db, cursor):
    cursor.execute("""create table if not exists payments (
        id uuid primary key default gen_random_uuid(), key text unique not null,
        fingerprint text not null, charged boolean not null default false)""")
    db.commit()

Server(("127.0.0.1", int(os.environ["PORT"])), Orders).serve_forever()
