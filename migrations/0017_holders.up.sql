-- The servers whose leases may be ended early, once their listening connection has gone.
-- A restart or a failover of Postgres ends every connection and says nothing of any server, so no row
-- outlasts one: a crash or a promotion empties an unlogged table, and postgres_started tells of a clean restart.
CREATE UNLOGGED TABLE scheduler.holders (
    holder           integer PRIMARY KEY, -- the upper half of each of its leases
    lock_key         bigint NOT NULL,     -- of the advisory lock that the connection holds
    postgres_started timestamptz NOT NULL
);
