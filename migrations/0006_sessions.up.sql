-- When a session was last deleted, so that whoever runs its terminals can end them.
CREATE TABLE scheduler.removed_sessions (
    session_id text NOT NULL,
    agent      text NOT NULL, -- empty if it was deleted for every agent
    removed_at timestamptz NOT NULL,
    PRIMARY KEY (session_id, agent)
);
