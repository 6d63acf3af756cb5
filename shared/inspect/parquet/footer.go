package parquet

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// tailBytes holds the footer's length and the magic.
	tailBytes = 8
	// elementsPerColumn times the column limit bounds a schema's elements at all depths together.
	elementsPerColumn = 16

	rewrite = "Write the file again, and upload all of it."
)

// footer is what inspection needs of a file's metadata.
// The numbers in this file are the field ids of parquet.thrift.
type footer struct {
	schema []element
	// statedRows is the footer's own total; rows is the sum over the row groups, which readers use.
	statedRows, rows int64
	rowGroups        int
	// chunks is how many column chunks each row group has.
	chunks int
	// decodedBytes is the size of all the data once decompressed.
	decodedBytes float64
	// uncommon holds the first chunk to use each codec or encoding that some engines lack.
	uncommon []usage
	// retired is a codec that the engine reads and the Parquet library does not, or "".
	retired string
	// withNulls has the chunks whose statistics count a NULL in some row group.
	withNulls map[int]bool

	dataEnd int64
	limits  report.Limits
}

type usage struct {
	feature string
	chunk   int
}

func refuse(code refusal.Code, wayOut, cause string, args ...any) *refusal.Refusal {
	return refusal.New(refusal.BadFile, code, fmt.Sprintf(cause, args...), wayOut)
}

func damaged(how string) *refusal.Refusal {
	return refuse("invalid_parquet", rewrite, "The Parquet footer is damaged: %s.", how)
}

func encrypted() *refusal.Refusal {
	return refuse("unsupported_parquet", "Write it without Parquet encryption.", "The Parquet file is encrypted.")
}

// readFooter reads the end of src and nothing else.
func readFooter(ctx context.Context, src report.Source, limits report.Limits) (*footer, error) {
	length, err := footerLength(ctx, src, limits)
	if err != nil {
		return nil, err
	}
	f := &footer{dataEnd: src.Size() - tailBytes - length, limits: limits, withNulls: map[int]bool{}}
	body, err := src.Open(ctx, f.dataEnd, length)
	if err != nil {
		return nil, fmt.Errorf("open the footer: %w", err)
	}
	defer body.Close()
	c := &cursor{in: bufio.NewReaderSize(body, int(min(length, 64<<10))), left: length}
	f.read(c)
	switch {
	case c.err == nil:
		return f, nil
	case errors.Is(c.err, errMalformed):
		return nil, damaged("it does not parse")
	}
	return nil, fmt.Errorf("read the footer: %w", c.err)
}

func footerLength(ctx context.Context, src report.Source, limits report.Limits) (int64, error) {
	var tail [tailBytes]byte
	room := src.Size() - tailBytes - int64(len(magic))
	if room > 0 {
		body, err := src.Open(ctx, src.Size()-tailBytes, tailBytes)
		if err != nil {
			return 0, fmt.Errorf("open the end of the file: %w", err)
		}
		defer body.Close()
		if _, err := io.ReadFull(body, tail[:]); err != nil {
			return 0, fmt.Errorf("read the end of the file: %w", err)
		}
	}
	switch length := int64(binary.LittleEndian.Uint32(tail[:])); {
	case string(tail[4:]) == encryptedMagic:
		return 0, encrypted()
	case string(tail[4:]) != magic:
		return 0, refuse("not_parquet", "If it was cut off, upload all of it; if it is another format, give it that format's extension.",
			"The file is named or typed as Parquet, but it does not end as a Parquet file does.")
	case length == 0 || length > room:
		return 0, damaged("its length does not fit the file")
	case length > limits.FooterBytes:
		return 0, refuse("footer_too_large", "Write the file with fewer, larger row groups.",
			"The Parquet footer is larger than %s, which is the footer_bytes limit.", text.Size(limits.FooterBytes))
	default:
		return length, nil
	}
}

// stop ends the reading with a refusal, unless it has already failed.
func (c *cursor) stop(r *refusal.Refusal) {
	if c.err == nil {
		c.err = r
	}
}

func (f *footer) read(c *cursor) {
	c.fields(wireStruct, func(id int64, t wireType) {
		switch id {
		case 2:
			c.items(t, func(t wireType) { f.readElement(c, t) })
		case 3:
			f.statedRows = c.integer(t)
		case 4:
			c.items(t, func(t wireType) { f.readRowGroup(c, t) })
		case 8:
			c.stop(encrypted())
		default:
			c.skip(t)
		}
	})
	c.require(len(f.schema) > 0)
}

func (f *footer) readElement(c *cursor, t wireType) {
	if most := elementsPerColumn * f.limits.Columns; len(f.schema) > most {
		c.stop(refuse("too_many_columns", "Write fewer columns.",
			"The file has more than %d fields in all, which is %d times the columns limit.", most, elementsPerColumn))
		return
	}
	f.schema = append(f.schema, readElement(c, t))
}

func (f *footer) readRowGroup(c *cursor, t wireType) {
	chunks, rows := 0, int64(-1)
	c.fields(t, func(id int64, t wireType) {
		switch id {
		case 1:
			c.items(t, func(t wireType) { f.readChunk(c, t, chunks); chunks++ })
		case 3:
			rows = c.integer(t)
		default:
			c.skip(t)
		}
	})
	c.require(rows >= 0 && rows <= math.MaxInt64-f.rows && (f.rowGroups == 0 || chunks == f.chunks))
	f.rows, f.chunks = f.rows+rows, chunks
	f.rowGroups++
}

func (f *footer) readChunk(c *cursor, t wireType, chunk int) {
	c.fields(t, func(id int64, t wireType) {
		switch id {
		case 1:
			if c.text(t, 1) != "" {
				c.stop(refuse("unsupported_parquet", "Register a file that holds its own data.",
					"The Parquet file only describes data that lies in other files."))
			}
		case 3:
			f.readChunkMetadata(c, t, chunk)
		default:
			c.skip(t)
		}
	})
}

func (f *footer) readChunkMetadata(c *cursor, t wireType, chunk int) {
	var size, start, dictionary int64
	c.fields(t, func(id int64, t wireType) {
		switch id {
		case 2:
			c.items(t, func(t wireType) {
				if format.Encoding(c.integer(t)) == format.ByteStreamSplit {
					f.uses("the BYTE_STREAM_SPLIT encoding", chunk)
				}
			})
		case 4:
			switch codec := format.CompressionCodec(c.integer(t)); codec {
			case format.Lz4, format.LZO:
				f.retired = codec.String()
			case format.Brotli:
				f.uses("the BROTLI codec", chunk)
			case format.Lz4Raw:
				f.uses("the LZ4_RAW codec", chunk)
			}
		case 6:
			f.decodedBytes += float64(max(c.integer(t), 0))
		case 7:
			size = c.integer(t)
		case 9:
			start = c.integer(t)
		case 11:
			dictionary = c.integer(t)
		case 12:
			c.fields(t, func(id int64, t wireType) {
				if id != 3 {
					c.skip(t)
				} else if c.integer(t) > 0 && chunk < len(f.schema) {
					f.withNulls[chunk] = true
				}
			})
		default:
			c.skip(t)
		}
	})
	if dictionary > 0 && dictionary < start {
		start = dictionary
	}
	// The engine silently passes over a row group that starts beyond the end of the file.
	if start < 0 || size < 0 || size > f.dataEnd-start {
		c.stop(damaged("it places data outside the file, so part of the file is missing"))
	}
}

func (f *footer) uses(feature string, chunk int) {
	for _, known := range f.uncommon {
		if known.feature == feature {
			return
		}
	}
	f.uncommon = append(f.uncommon, usage{feature, chunk})
}
