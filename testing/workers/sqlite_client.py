"""A driver for client.workers with random keys in SQLite: python3 sqlite_client.py check-then-write|atomic STEP"""

import json
import os
import sqlite3
import sys
import urllib.request
import uuid

strategy, step = sys.argv[1:]
if step != "send":
    sys.exit(64)
database = sqlite3.connect(os.path.join(os.environ["ONCEPROOF_STATE"], "keys.db"), isolation_level=None, timeout=30)
database.execute("create table if not exists keys (id text primary key, key text)")


def read_key(payout_id):
    rows = database.execute("select key from keys where id = ?", (payout_id,)).fetchall()
    return rows[0][0] if rows else None


def get_key(payout_id):
    new_key = str(uuid.uuid4())
    if strategy == "atomic":
        database.execute("insert or ignore into keys values (?, ?)", (payout_id, new_key))
    stored_key = read_key(payout_id)
    if stored_key:
        return stored_key
    database.execute("insert or replace into keys values (?, ?)", (payout_id, new_key))
    return new_key


for line in sys.stdin:
    payout = json.loads(line)
    metadata = {"reference": payout.pop("id"), "invoice": payout.pop("invoice")}
    headers = {
        "Authorization": "Bearer " + os.environ["ONCEPROOF_API_KEY"],
        "Idempotency-Key": get_key(metadata["reference"]),
    }
    body = json.dumps({**payout, "metadata": metadata}).encode()
    urllib.request.urlopen(urllib.request.Request(os.environ["ONCEPROOF_URL"] + "/v1/payouts", body, headers)).read()
