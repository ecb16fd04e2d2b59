# Writes each example before the run and after its end, so that one which never ran cannot go missing.
require "json"

class AssertivaFormatter
  RSpec::Core::Formatters.register self, :start, :example_finished, :message, :dump_summary

  def initialize(output)
    @output = output
  end

  def start(_notification)
    RSpec.world.example_groups.flat_map(&:descendants).flat_map(&:filtered_examples).each do |example|
      data = example.metadata
      # An example without a description gets one only by running.
      name = data[:description].empty? ? "#{data[:full_description].strip} [#{data[:scoped_id]}]" : data[:full_description]
      line = data[:line_number] if data[:file_path] == data[:rerun_file_path]
      write(kind: "example", id: example.id, name: name, path: data[:rerun_file_path], line: line)
    end
  end

  def example_finished(notification)
    result = notification.example.execution_result
    failed = result.status == :failed
    failure = failed ? (notification.message_lines + notification.formatted_backtrace).join("\n") : result.pending_message
    status = result.status == :pending && result.pending_exception ? :xfailed : result.status
    write(kind: "result", id: notification.example.id, status: status, seconds: result.run_time, failure: failure)
  end

  def message(notification)
    write(kind: "message", text: notification.message)
  end

  def dump_summary(summary)
    write(kind: "summary", errors: summary.errors_outside_of_examples_count)
  end

  private

  def write(fields)
    valid = fields.map { |key, value| [key, value.is_a?(String) ? value.dup.force_encoding("UTF-8").scrub : value] }
    @output.puts(JSON.generate(valid.to_h))
    @output.flush
  end
end
