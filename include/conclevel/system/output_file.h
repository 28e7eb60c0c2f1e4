#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "conclevel/base/error.h"
#include "conclevel/base/fd.h"

// The files that commands write. Under sudo, all of it happens with the sudo user's rights.
namespace conclevel {

// "cannot write NAME: REASON; REMEDY", from errno.
Error write_error(const std::string& name);

// Opened before tracing, so that a bad path costs no trace, and left as it was until there is
// something to put in it: one that we created is removed again if that time never comes.
class OutputFile {
 public:
  struct Policy {
    bool overwrite = true;  // devices and pipes are always accepted
    bool secret = false;    // mode 0600
  };

  OutputFile(std::string path, Policy policy);
  OutputFile(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  // Whether `path` is another name for this regular file.
  bool is(const std::string& path) const;
  int fd() const { return fd_.get(); }
  // Use one of these two, once. The first empties the file and hands it over. The second gives it
  // these contents, or throws Error and leaves it as it was.
  Fd begin();
  void write(std::string_view bytes);

 private:
  std::string path_;
  Policy policy_;
  Fd fd_;
  bool created_ = false;
  bool regular_ = false;
};

// Throws UsageError if the two paths name one file.
void refuse_to_overwrite(const std::string& recording, const std::string& output);

// Readers see the old contents or the new, never a part.
void replace_file(const std::string& path, std::string_view bytes, mode_t mode);
// Throws what replace_file would, short of a full disk, and changes nothing.
void check_replaceable(const std::string& path);

}  // namespace conclevel
