-- The page's one-time links and the browsers signed in by them, each by a hash of its secret.
CREATE TABLE scheduler.passes (
    hash       bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

-- What a search looks through, in lower case. The next save of an older row narrows it.
ALTER TABLE scheduler.schedules ADD COLUMN search text NOT NULL DEFAULT '';
UPDATE scheduler.schedules SET search = lower(id || ' ' || definition);

-- The last 32 outcomes, newest first, since the history folds quiet checks into one entry.
-- Each is a letter and two bytes of milliseconds. It is full from the start, so that rows never grow.
ALTER TABLE scheduler.queue ADD COLUMN recent bytea NOT NULL DEFAULT decode(repeat('00', 96), 'hex');
