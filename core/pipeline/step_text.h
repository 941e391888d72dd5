#pragma once

#include "core/io/file_ref.h"
#include "core/pipeline/pipeline.h"

// The forms that the command line takes. The parsers throw UserError.
namespace tl {

/// "op key=value ...". A value is JSON, a bare word or numbers joined by commas.
Step parseStep(std::string_view text);
std::string formatStep(const Step& step);
std::string formatValue(const Value& value);

/// "channels=grid range=per_channel", laid over `base`.
ViewSettings parseView(std::string_view text, const ViewSettings& base = {});
std::string formatView(const ViewSettings& view);

/// The `tensorloupe run` line, quoted for a POSIX shell, that exports the pipeline's result.
std::string runCommand(const FileRef& input, const Pipeline& pipeline, std::string_view device,
                       const std::filesystem::path& output, bool asShown);

}  // namespace tl
