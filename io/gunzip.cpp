#include <weft/graph/error.hpp>
#include <weft/io/gunzip.hpp>

#include <zlib.h>

#include <memory>

namespace weft {
namespace {

class Gunzip {
 public:
  Gunzip(ByteSource packed, std::string name) : packed_(std::move(packed)), name_(std::move(name)) {
    constexpr int gzip_only = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, gzip_only) != Z_OK) throw std::bad_alloc();
    offer(static_cast<Index>(gzip_magic.copy(buffer_.data(), gzip_magic.size())));
  }
  ~Gunzip() { inflateEnd(&stream_); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  Index read(char* to, Index count) {
    Index done = 0;
    while (done < count) {
      if (stream_.avail_in == 0) offer(packed_(buffer_.data(), std::ssize(buffer_)));
      if (member_has_ended_ && stream_.avail_in == 0) break;
      if (member_has_ended_) inflateReset(&stream_);
      has_whole_member_ = has_whole_member_ || member_has_ended_;
      stream_.next_out = reinterpret_cast<Bytef*>(to + done);
      stream_.avail_out = static_cast<uInt>(std::min(count - done, Index{1} << 30));
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) refuse();
      member_has_ended_ = status == Z_STREAM_END;
      done = reinterpret_cast<char*>(stream_.next_out) - to;
    }
    return done;
  }

 private:
  void offer(Index count) {
    stream_.next_in = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_in = static_cast<uInt>(count);
  }

  [[noreturn]] void refuse() const {
    if (has_whole_member_ && stream_.total_out == 0)
      fail("{} has other bytes after its gzip data; pack all of it again", name_);
    fail("{} is a gzip file that is damaged or cut short", name_);
  }

  ByteSource packed_;
  std::string name_;
  std::string buffer_ = std::string(std::size_t{1} << 17U, '\0');
  z_stream stream_{};
  bool member_has_ended_ = false;
  bool has_whole_member_ = false;
};

}  // namespace

ByteSource gunzipped(ByteSource packed, std::string name) {
  return [state = std::make_shared<Gunzip>(std::move(packed), std::move(name))](
             char* to, Index count) { return state->read(to, count); };
}

}  // namespace weft
