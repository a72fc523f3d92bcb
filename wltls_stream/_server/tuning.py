"""The server's tuned constants, each with what it trades. Times are in seconds."""

MAX_INLINE_BYTES = 16_384  # A longer body goes to a thread, which is slower but does not block other requests.
MAX_CONNECTIONS = 4096  # More serve more clients at once, and take memory. Past this, the longest idle one is closed.
IDLE_CONNECTION_TIMEOUT = 10  # A longer wait for a request tolerates slower clients, and holds dead connections longer.
MAX_EMBEDDED_CALIBRATION = 5000  # More examples give a closer threshold, but each adds its vector to one log entry.
MAX_COMMIT_REQUESTS = 256  # A larger commit shares one flush among more requests, but makes the first wait longer.
MAX_BATCH_WAIT = 0.05  # Waiting for a commit makes the next one larger, but a stuck commit delays it this long.
LINGER_PER_CLIENT, MAX_LINGER = 0.0005, 0.01  # Waiting for busy clients saves flushes, and adds latency.
FOLLOW_INTERVAL = 0.02  # Polling a shared log more often keeps replicas closer, and loads Redis more.
IDLE_INTERVAL = 0.2  # An idle writer that wakes more often takes snapshots more promptly, and uses more CPU.
IN_DOUBT_TIMEOUT = 15.0  # Waiting longer resolves more unanswered appends, and delays the 504 for the rest.
LOG_RETRY_INTERVAL = 1.0  # Retrying a failed log sooner shows recovery sooner, and loads the log more.
REDIS_TIMEOUT = 3  # A longer timeout tolerates a slow Redis, and delays the 503 when it hangs.
SNAPSHOT_LEASE = 60  # A longer lease tolerates a slow Redis, but a replica that dies with it blocks snapshots as long.
READ_BATCH_ENTRIES = 128  # Reading more entries at once saves round trips, and takes more memory.
MAX_UNSAVED_AGE = 300  # Saving sooner keeps the model's file fresher and replays shorter, and writes more.
# The pause after a snapshot is this many times its duration. A longer one saves CPU, and lengthens replays.
SNAPSHOT_PAUSE_FACTOR, MIN_SNAPSHOT_PAUSE = 10, 0.5
SNAPSHOT_RETRY_INTERVAL = 10  # Retrying a failed snapshot sooner recovers sooner, and copies the model more often.

# Review
REVIEW_PRECISION = 0.95  # If no precision is set, a higher one here sends more examples to a person.
AUDIT_SHARE = 0.05  # Auditing more of the automatic answers measures their precision sooner, and takes more work.
CLAIM_SECONDS = 120  # A longer claim saves more double work, but delays a question that a reviewer has left open.
MAX_SERVED_TAGS = 32  # A question keeps this many of a tagger's probabilities, to judge its threshold. More take room.
MAX_FILES = 100  # Each uploaded file stays in the log, and is listed on the page.
MAX_FILE_ROWS, MAX_FILE_CHARACTERS = 10_000, 20_000_000  # A file is held in memory, and predicted within one request.
ROWS_PER_ENTRY = 100  # Larger entries upload faster, but a whole one is parsed to show any of its rows.
