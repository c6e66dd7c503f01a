/* What the host and the devices both know of records. This file is C and OpenCL C at once. */

typedef enum { RECORD_PROMPT, RECORD_DELAYED, RECORD_OTHER } record_kind;

typedef enum {
    ENCODING_POINTS, /* six reals: both ends */
    ENCODING_PAIRS,  /* two integers: rows of the crystal table */
    ENCODING_MMR,
    ENCODING_SAFIR,
    ENCODING_CASTOR
} record_encoding;

typedef enum { TERM_TOF, TERM_MULTIPLICATIVE, TERM_ADDITIVE, TERM_COUNT } term_role;

/* Offsets are in bytes from the start of a record. */
typedef struct {
    uint32_t encoding, size;
    uint32_t starts_with_time;       /* a 32-bit one, in ms */
    uint32_t ends;                   /* the offset of the points, or of the first pair */
    uint32_t number_size, is_signed; /* of a coordinate or a crystal's row */

    /* CASToR's other fields; an offset of 0 is one that is absent. */
    uint32_t attenuation, scatter, randoms, normalisation, tof, pair_count;
    uint32_t max_pairs;
} record_layout;

/* The lengths of a scanner's tables. */
typedef struct {
    uint32_t crystals, ring_size, sinogram_bins, ring_pairs;
} scanner_sizes;

/* Why a record is no event. The comments say what its values are. */
typedef enum {
    FAULT_NONE,
    FAULT_CRYSTAL,     /* the row */
    FAULT_MMR_OFFSET,  /* the offset */
    FAULT_ADDRESS,     /* the ring, the detector and the layer */
    FAULT_CORRECTIONS, /* the bits of the attenuation and of the normalisation */
    FAULT_PAIR_COUNT,  /* the count */
    FAULT_COORDINATE,
    FAULT_TERM /* its role, and its bits */
} fault_cause;

typedef struct {
    int64_t values[3];
    uint32_t cause;
    uint32_t number; /* among the chunk's records of its kind */
} record_fault;

/* A device's part of a chunk has the number of its records in the first 64-bit word, and the
 * records after that. It has room for `capacity` of them. Slot s of the chunk is record
 * s % capacity of device s / capacity. */
enum { PART_HEADER_WORDS = 1 };

/* The running totals of a chunk's records, up to and including one of them. Times are in ms plus 1,
 * so that 0 means none yet. They take earlier chunks into account, and the counts do not. */
typedef struct {
    uint64_t prompts, delayed, first_time, last_time;
} record_totals;

/* From `first` to before `end`, in ms. */
typedef struct {
    int64_t first, end;
    int64_t counts_from_first_time; /* of the file, and not from 0 on the scanner's clock */
} time_frame;

/* An event is in the sample if its index times SAMPLE_STEP, modulo 2^64, is at most sample_limit.
 * The step is 2^64 over the golden ratio: see sampler.c. */
#define SAMPLE_STEP 0x9E3779B97F4A7C15UL
enum { SAMPLE_CAPACITY = 1 << 14 };

/* Which of a chunk's records become events, and how. */
typedef struct {
    time_frame frame;
    uint64_t first_index;  /* of the first of them, among all such events of the file */
    uint64_t sample_limit; /* see SAMPLE_STEP */
    uint32_t capacity, kind;
    uint32_t has_frame, is_sampled, flips_tof;
    uint32_t has_column[TERM_COUNT];
} record_selection;

/* What a device tells the host after decoding a selection. decode.cl takes it as a uint2. */
typedef struct {
    uint32_t first_bad;    /* the lowest position of a bad record, or UINT32_MAX */
    uint32_t sample_count; /* the events that it has copied to the sample */
} decode_outcome;
